import pytest

from engine.files import write_whole, writing_whole


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "report.csv"
    write_whole(path, b"old")
    with pytest.raises(KeyboardInterrupt), writing_whole(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_a_private_file_is_private_from_its_first_byte(tmp_path):
    with writing_whole(tmp_path / "secret", private=True):
        assert [each.stat().st_mode & 0o777 for each in tmp_path.iterdir()] == [0o600]
    assert (tmp_path / "secret").stat().st_mode & 0o777 == 0o600
