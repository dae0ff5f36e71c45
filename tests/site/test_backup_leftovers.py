from diam_arena.site import backup


def test_a_backup_clears_what_a_killed_one_left_and_leaves_a_running_one_alone(site, tmp_path, monkeypatch):
    for place in (tmp_path / ".backup-killed", site.backups / ".backup-killed"):
        place.mkdir(parents=True)
        (place / "draft.zip").write_bytes(b"PK")
        (place / "copy.sqlite").write_bytes(b"half")
    (tmp_path / ".backup-notes").mkdir()
    add = backup._add

    def add_while_another_runs(*given):
        monkeypatch.setattr(backup, "_add", add)
        # A second backup does this much before it waits for its turn.
        backup._clear_leftovers(tmp_path)
        add(*given)

    monkeypatch.setattr(backup, "_add", add_while_another_runs)
    backup.back_up(site, tmp_path / "first.zip")
    assert sorted(each.name for each in tmp_path.iterdir()) == [".backup-notes", "first.zip"]
    assert not list(site.backups.iterdir())
