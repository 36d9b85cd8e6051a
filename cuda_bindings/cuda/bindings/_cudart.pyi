lookup: int
