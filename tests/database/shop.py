"""An application's database with one table, and Steps that are called as the engine calls them."""

import sqlalchemy as sql
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker
from werkzeug.test import Client

from argyll.sdk import Service
from argyll.sdk.sqlalchemy import add_tables


class Base(DeclarativeBase):
    pass


class Hold(Base):
    __tablename__ = "hold"

    id: Mapped[int] = mapped_column(primary_key=True)
    sku: Mapped[str]


add_tables(Base.metadata)


class Shop:
    def __init__(self, url):
        self.engine = sql.create_engine(url)
        self.sessions = sessionmaker(self.engine)
        Base.metadata.create_all(self.engine)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.engine.dispose()

    def column(self, query):
        with self.engine.connect() as connection:
            return connection.scalars(sql.text(query)).all()

    @property
    def held(self):
        return self.column("SELECT sku FROM hold ORDER BY sku")


class Served:
    def __init__(self, step):
        self._app, self._id = Service(step, public=True).wsgi, step.id

    def invoke(self, token="t", attempt=1, **inputs):
        return self._post("invoke", inputs, token, {"Argyll-Attempt": str(attempt)})

    def undo(self, token="t", in_doubt=True, **values):
        return self._post("compensate", values, token, {"Argyll-Outcome": "unknown"} if in_doubt else {})

    def _post(self, action, body, token, headers):
        """The status, and the outputs or the error."""
        headers |= {"Argyll-Receipt-Token": token, "Argyll-Step-ID": self._id}
        answer = Client(self._app).post(f"/argyll/steps/{self._id}/{action}", json=body, headers=headers)
        return answer.status_code, answer.json.get("detail", answer.json)
