from support.endstone import host, standin_kind, start_host  # noqa: F401
