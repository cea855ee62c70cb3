from tureen.errors import TureenError


class Refusal(TureenError):
    """A request that gets an error status. An `InputError` counts as one with status 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message
