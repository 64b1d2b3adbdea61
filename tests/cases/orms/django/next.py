from django.db import migrations, models


def copy_prices(apps, schema_editor):
    prices = apps.get_model("shop", "Price").objects
    for item in apps.get_model("shop", "Item").objects.all():
        amount = item.cents
        prices.create(item=item, amount=amount)


class Migration(migrations.Migration):
    atomic = False

    dependencies = (("shop", "0001_initial"),)

    operations = (
        migrations.CreateModel(
            name="Price",
            fields=[
                ("item", models.OneToOneField("shop.item", on_delete=models.CASCADE, primary_key=True)),
                ("amount", models.IntegerField()),
            ],
        ),
        migrations.RunPython(copy_prices),
        migrations.RemoveField(model_name="item", name="cents"),
    )
