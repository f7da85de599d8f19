"""Whether Label Studio can be reached. It changes nothing on either side."""

from annotation.studio.client import open_studio
from annotation.studio.connection import load_connection
from annotation.sync.ledger import read_link
from annotation.sync.project import is_linked
from clinic.record.home import Record


def check_label_studio(record: Record) -> str:
    """A sentence on its state. Raises InputError if it is connected but does not work."""
    if not (connection := load_connection(record.settings)):
        return "Label Studio is not connected, so photos for review wait in the queue."
    link = read_link(record)
    with open_studio(connection) as studio:
        has_project = any(is_linked(link, project) for project in studio.projects())
    state = f"Label Studio at {connection.url} answers and accepts the token."
    if not has_project:
        return f"{state} The next sync will make its project."
    if link.error:
        return f"{state} The last sync failed: {link.error}."
    return f"{state} Last sync: {link.synced_at:%Y-%m-%d %H:%M}." if link.synced_at else state
