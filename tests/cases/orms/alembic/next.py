"""Move prices to a table of their own."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade():
    prices = op.create_table(
        "shop_price",
        sa.Column("item_id", sa.Integer, sa.ForeignKey("shop_item.id"), primary_key=True),
        sa.Column("amount", sa.Integer, nullable=False),
    )
    items = sa.table("shop_item", sa.column("id"), sa.column("state"), sa.column("cents"))
    for item in op.get_bind().execute(sa.select(items)).all():
        amount = item.cents
        op.execute(prices.insert().values(item_id=item.id, amount=amount))
    op.drop_column("shop_item", "cents")
