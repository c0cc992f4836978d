"""Plans and their rounds. A job may hold a pool."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("pool_id", sa.Text))
    op.create_table(
        "plans",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("webhook_url", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
    )
    op.create_index("plans_by_id", "plans", ["id"], unique=True)
    op.create_index("plans_by_owner", "plans", ["owner", "seq"])
    op.create_table(
        "rounds",
        sa.Column("plan_id", sa.Text, sa.ForeignKey("plans.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("job_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("issued", sa.Boolean, nullable=False),
        sa.Column("record", sa.Text, nullable=False),
        sa.Column("conclusion", sa.Text),
    )
    op.create_index("rounds_by_job", "rounds", ["job_id"], unique=True)
