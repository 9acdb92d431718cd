"""Asks a store one question."""

from typing import Any

from svmbench.engine.process import Child, ChildFailed
from svmbench.errors import UserError
from svmbench.tracking.address import Address, mlflow_environment, without_credentials


def ask_store(function: str, address: Address, *arguments: Any) -> Any:
    """Call a function of `svmbench.tracking.reader`."""
    reader = Child("svmbench.tracking.reader", mlflow_environment())
    try:
        return reader.call(function, address, *arguments)
    except ChildFailed as error:
        raise UserError(
            f"The tracking store at {address} cannot be read. {without_credentials(error.message)}"
        ) from None
    finally:
        reader.kill()
