"""From an analysed design to the IR. Null checks, conversions and copies are decided here."""
