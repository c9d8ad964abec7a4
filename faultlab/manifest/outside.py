"""`[outside."host"]`: canned replies for the other services that an app calls."""

from pydantic import BaseModel, ConfigDict, StrictBool

from faultlab.manifest.fields import Words

CallPattern = Words


class OutsideHost(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    ignore: StrictBool = False
