"""What officers were told had been recorded."""

import io

from PIL import Image

VISITS = "/api/v1/visits"


class Receipts:
    def __init__(self):
        self._visits = []

    def __len__(self):
        return len(self._visits)

    def send(self, client, *photos):
        answer = client.post(VISITS, files=[("photo", each) for each in photos], data={"district": "Ho"})
        if answer.is_success:
            self._visits.append((answer.json(), photos))
        return answer

    def assert_kept(self, client):
        """The server has these visits, whole, and no others."""
        assert client.get(VISITS).json()["total"] == len(self) > 0
        for visit, photos in self._visits:
            assert client.get(f"{VISITS}/{visit['id']}").json() == visit
            for stored, sent in zip(visit["photos"], photos, strict=True):
                address = f"{VISITS}/{visit['id']}/photos/{stored['id']}"
                assert client.get(address).content == sent
                Image.open(io.BytesIO(client.get(address, params={"size": "preview"}).content)).load()
