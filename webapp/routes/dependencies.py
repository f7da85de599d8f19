"""What a route can ask for."""

from typing import Annotated

from fastapi import Depends, Request, UploadFile

from clinic.accounts.roles import Permission, User
from clinic.service import Clinic
from clinic.visits.uploads import Upload
from engine.photos import MAX_BYTES
from webapp.guards.body_limit import ORDINARY_BYTES, takes_uploads


async def _clinic(request: Request) -> Clinic:
    return request.app.state.clinic


async def _user(request: Request) -> User:
    return request.state.user


TheClinic = Annotated[Clinic, Depends(_clinic)]
TheUser = Annotated[User, Depends(_user)]

takes_a_photo = takes_uploads(MAX_BYTES + ORDINARY_BYTES, Permission.RECORD_VISITS)
takes_photos = takes_uploads(4 * MAX_BYTES, Permission.RECORD_VISITS)


def as_upload(file: UploadFile) -> Upload:
    return Upload.from_file(file.filename or "", file.file)


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""
