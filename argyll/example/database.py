"""The shop's own tables, and the two that `once=` and the outbox need."""

from decimal import Decimal
from typing import Annotated

from sqlalchemy import Engine, ForeignKey, Numeric
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker

from argyll.sdk.sqlalchemy import add_tables

Key = Annotated[str, mapped_column(primary_key=True)]
Money = Annotated[Decimal, mapped_column(Numeric(12, 2))]

Sessions = sessionmaker()


class Base(DeclarativeBase):
    pass


class Product(Base):
    __tablename__ = "products"
    sku: Mapped[Key]
    price: Mapped[Money]
    in_stock: Mapped[int]


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[Key]
    sku: Mapped[str] = mapped_column(ForeignKey(Product.sku))
    quantity: Mapped[int]
    amount: Mapped[Money]
    destination: Mapped[str]


class Subscriber(Base):
    __tablename__ = "subscribers"
    id: Mapped[Key]
    card: Mapped[str]
    fee: Mapped[Money]
    is_suspended: Mapped[bool] = mapped_column(default=False)


class Invoice(Base):
    __tablename__ = "invoices"
    subscriber_id: Mapped[Key] = mapped_column(ForeignKey(Subscriber.id))
    month: Mapped[Key]
    is_paid: Mapped[bool]


add_tables(Base.metadata)


def connect(database: Engine) -> None:
    Base.metadata.create_all(database)
    Sessions.configure(bind=database)
