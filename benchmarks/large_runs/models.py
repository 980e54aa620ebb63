from pydantic import BaseModel


class Entry(BaseModel):
    account: str
    cents: int


class Ledger(BaseModel):
    stamps: int
    entries: list[Entry]
