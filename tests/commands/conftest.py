from support.endstone import host, start_host  # noqa: F401
