"""A mirror on loopback, the settings that lead to it, and made-up packages for it."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile

from tests.support import write

TOKEN = "made-up-token"


def use_mirror(home, url):
    """Settings for each tool, with a token for publishing where the tool keeps one."""
    write(home / ".config/pip/pip.conf", f"[global]\nindex-url = {url}/pip\nretries = 1\n")
    write(home / ".pypirc", f"[pypi]\npassword = {TOKEN}\n")
    write(
        home / ".npmrc",
        f"registry={url}/npm\nfetch-retries=0\n{url[5:]}/:_authToken={TOKEN}\n_auth={TOKEN}\n",
    )
    write(home / ".config/go/env", f"GOPROXY={url}/go\nGOAUTH={TOKEN}\n")
    write(home / ".cargo/credentials.toml", f'[registry]\ntoken = "{TOKEN}"\n')
    write(
        home / ".cargo/config.toml",
        f"""
        source.crates-io.replace-with = "mirror"
        source.mirror.registry = "sparse+{url}/cargo/"
        net.retry = 0
        registry.token = "{TOKEN}"
        registries.own = {{ index = "sparse+{url}/own/", token = "{TOKEN}" }}
        """,
    )
    write(
        home / ".m2/settings.xml",
        f"""
        <settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
          <servers><server><id>own</id><username>a</username><password>{TOKEN}</password></server></servers>
          <mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>{url}/maven</url></mirror></mirrors>
          <profiles><profile><id>sign</id><properties><key>{TOKEN}</key></properties></profile></profiles>
        </settings>
        """,
    )


def publish(mirror, name, *needs, version="1.0"):
    path = mirror.folder / f"pip/{name.replace('_', '-')}/{name}-{version}-py3-none-any.whl"
    path.parent.mkdir(parents=True, exist_ok=True)
    fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Provides-Extra: more"]
    fields += [f"Requires-Dist: {need}" for need in needs]
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", f"GREETING = 'from the wheel'; VERSION = {version!r}")
        wheel.writestr(f"{info}/METADATA", "\n".join(fields))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def write_archive(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path.read_bytes()


def publish_to_npm(mirror, name, versions=("1.0.0",), files=None, **fields):
    listed = {}
    for version in versions:
        manifest, place = {"name": name, "version": version, **fields}, f"npm/-/{name}-{version}.tgz"
        contents = {"package/package.json": json.dumps(manifest), **(files or {})}
        digest = base64.b64encode(hashlib.sha512(write_archive(mirror.folder / place, contents)).digest())
        dist = {"tarball": f"{mirror.url}/{place}", "integrity": f"sha512-{digest.decode()}"}
        listed[version] = manifest | {"dist": dist}
    document = {"name": name, "dist-tags": {"latest": versions[-1]}, "versions": listed}
    write(mirror.folder / "npm" / name, json.dumps(document))


def publish_crate(mirror, name, *versions):
    write(mirror.folder / "cargo/config.json", json.dumps({"dl": f"{mirror.url}/cargo/files"}))
    rows = []
    for version in versions:
        files = {"Cargo.toml": f'[package]\nname = "{name}"\nversion = "{version}"', "src/lib.rs": ""}
        data = write_archive(
            mirror.folder / f"cargo/files/{name}/{version}/download",
            {f"{name}-{version}/{path}": text for path, text in files.items()},
        )
        checksum = hashlib.sha256(data).hexdigest()
        rows.append({"name": name, "vers": version, "deps": [], "features": {}, "cksum": checksum})
    write(mirror.folder / f"cargo/{name[:2]}/{name[2:4]}/{name}", "\n".join(map(json.dumps, rows)))
    return {row["vers"]: row["cksum"] for row in rows}
