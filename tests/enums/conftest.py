import pytest
from enums.jvm import HERE, javac, make_jar


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """A jar of all cases as Java 8 class files. A few call newer JDK methods."""
    folder = tmp_path_factory.mktemp("cases")
    javac(folder / "classes", "-source", "8", "-target", "8", *(HERE / "cases").glob("*.java"))
    return make_jar(folder / "cases.jar", folder / "classes")
