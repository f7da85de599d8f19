"""Finding or making this installation's project, and keeping its form up to date."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC

from annotation.studio import client
from annotation.studio.client import Filter, Studio
from annotation.sync import ledger
from annotation.sync.ledger import Link, State
from annotation.tasks.choice import Purpose
from annotation.tasks.form import labelling_form, labelling_guide, with_labels
from clinic.record.home import Record


@dataclass(frozen=True)
class Project:
    studio: Studio
    id: int
    labels: list[str]  # all that the form has offered


def open_project(record: Record, studio: Studio, labels: Iterable[str]) -> Project:
    link = ledger.read_link(record)
    # No label leaves the form: after a model is rolled back, its tasks and their answers still use them.
    offered = sorted({*link.labels, *labels})
    projects = studio.projects()
    linked = next((project for project in projects if is_linked(link, project)), None)
    project = linked or _find_or_create(record, studio, link, projects, offered)
    if offered != link.labels or not linked:
        studio.set_form(project.id, with_labels(studio.form(project.id), offered))
        ledger.update_link(record, labels=offered)
    if not linked:
        _move_to(record, project)
    return Project(studio, project.id, offered)


def is_linked(link: Link, project: client.Project) -> bool:
    created_at = link.project_created_at and link.project_created_at.astimezone(UTC)
    return (project.id, project.created_at) == (link.project_id, created_at)


def _find_or_create(
    record: Record, studio: Studio, link: Link, projects: list[client.Project], labels: list[str]
) -> client.Project:
    # The mark finds a project whose making was cut short, or one that is newer than a restored record.
    mark = f"Kept by Leafclinic {link.installation}"
    if marked := [project for project in projects if mark in (project.description or "")]:
        return min(marked, key=lambda project: project.id)
    project = studio.create_project(
        title=f"{record.settings.service_name[:40]}: review",
        description=f"Leaf photos that need a person's eye. {mark}.",
        label_config=labelling_form(labels),
        expert_instruction=labelling_guide(),
        show_instruction=True,
        enable_empty_annotation=False,
    )
    # "Label All Tasks" goes by age, so a photo that is urgent today would wait behind yesterday's.
    urgent = Filter("data.purpose", "equal", "String", Purpose.URGENT)
    studio.add_tab(project.id, "All")
    studio.add_tab(project.id, "Urgent", [urgent, Filter("total_annotations", "equal", "Number", 0)])
    return project


def _move_to(record: Record, project: client.Project) -> None:
    """The old project is gone, or is on another server. Its answers stay, and the rest is sent again."""
    with record.database.write() as transaction:
        transaction.update(
            "studio_project",
            1,
            {"project_id": project.id, "project_created_at": project.created_at}
            | {"invitation": None, "pulled_until": None, "compared_at": None},
        )
        transaction.execute(
            """UPDATE studio_tasks
               SET task_id = NULL, changed_at = NULL, note = NULL,
                   state = if(state = $answered, state, $sending)""",
            {"answered": State.ANSWERED, "sending": State.SENDING},
        )
