from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = (
        migrations.CreateModel(
            name="Brand",
            fields=[
                ("id", models.AutoField(primary_key=True)),
                ("name", models.CharField(max_length=80)),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.AutoField(primary_key=True)),
                ("name", models.CharField(max_length=100)),
                ("state", models.CharField(max_length=20)),
                ("cents", models.IntegerField()),
                ("brand", models.ForeignKey("shop.brand", on_delete=models.CASCADE)),
            ],
        ),
    )
