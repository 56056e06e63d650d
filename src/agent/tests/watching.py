"""The agent's parts that watch one folder, put together as an attempt does."""

from types import SimpleNamespace

from respot_agent.base.redactor import Redactor
from respot_agent.mirror.exclusions import Exclusions
from respot_agent.mirror.masking import Masking
from respot_agent.mirror.notes import Notes
from respot_agent.mirror.restore import Restored
from respot_agent.mirror.states import Exit, States
from respot_agent.mirror.transfer import Transfer
from respot_agent.mirror.upload import Uploader

ROOT = "gs://b/run/"
QUIET_NANOS = 2 * 10**9
SUCCESS = Exit(0, False, 0)


def watch(storage, folder, clock, place=(1, 0, 1), restored=None, log=lambda line: None, secret=""):
    """`place` is the attempt, the member and the number of members."""
    folder.mkdir(parents=True, exist_ok=True)
    notes = Notes(storage, ROOT, "uid", *place)
    secrets = Redactor()
    secrets.add(secret)
    masking, exclusions = Masking(secrets, log), Exclusions(folder, folder, [])
    states = States(notes, folder, exclusions, restored or Restored(), masking, QUIET_NANOS, log)
    transfer = Transfer(storage, notes, masking, log)
    uploader = Uploader(storage, transfer, states, folder / ".respot", log, clock)
    uploader.sync()
    return SimpleNamespace(folder=folder, states=states, uploader=uploader)
