import os
import signal

import pytest
from support.spark import Profile
from support.waiting import wait_until

pytestmark = pytest.mark.sanitized


def start_lagging(host):
    host.spark("profiler start --comment kept")
    host.type("!plugin 300")
    host.ask("0")


def assert_kept(host):
    (file,) = host.files("profile")
    assert Profile(file).metadata.comment == "kept" and Profile(file).weight("shops_restock") > 0


def test_reloads_save_the_running_profile_and_leave_nothing_behind(host):
    def resources():
        return [len(os.listdir(f"/proc/{host.pid}/{folder}")) for folder in ["task", "fd"]]

    start_lagging(host)
    before = resources()
    host.type("spawn('minecraft:cow', 5)", *["reload()"] * 3)
    assert "Entities: 5" in host.spark("health")
    assert resources() == before
    wait_until(lambda: len(host.recorders()) == 1)
    assert_kept(host)
    assert "background profiler" in host.control("profiler").stdout


def test_other_plugins_get_a_fresh_python_state_at_each_call_as_they_do_without_us(host):
    host.spark("tps")
    host.type("import threading; own = threading.local(); own.mark = 1")
    assert not host.ask("hasattr(own, 'mark')")


def test_a_shutdown_saves_the_running_profile(host, bytebin):
    start_lagging(host)
    assert host.shut_down() == 0
    assert_kept(host)
    assert not bytebin.posts


@pytest.mark.parametrize("ending", ["reload()", "disable()"])
def test_an_upload_that_is_cut_off_leaves_its_file(host, bytebin, ending):
    bytebin.fault = "stall"
    start_lagging(host)
    assert "Uploading" in host.spark("profiler stop")
    assert bytebin.arrived.wait(30)
    (recorder,) = host.recorders()
    host.type(ending)
    wait_until(lambda: recorder not in host.recorders())
    assert_kept(host)


def test_a_stop_in_the_last_tick_loses_nothing(host, bytebin):
    bytebin.fault = "stall"
    host.spark("profiler start")
    host.type("!plugin 300", "command('Server', '/spark profiler stop --comment kept'); disable()")
    assert host.shut_down() == 0
    assert_kept(host)


def test_a_killed_recorder_is_replaced_and_its_finished_profile_stays(host, bytebin):
    bytebin.fault = "stall"
    start_lagging(host)
    host.spark("profiler stop")
    assert bytebin.arrived.wait(30)
    (recorder,) = host.recorders()
    os.kill(recorder, signal.SIGKILL)
    wait_until(lambda: host.control("tps").returncode == 0)
    assert_kept(host)
    start_lagging(host)
    profile = host.stop_to_file()
    assert profile.weight("shops_restock") > 0 and profile.metadata.platform_metadata.name == "Endstone"


def test_a_frozen_recorder_does_not_hold_up_the_ticks(host):
    host.spark("tps")
    (recorder,) = host.recorders()
    os.kill(recorder, signal.SIGSTOP)
    try:
        host.send("tps")
        host.type(*["!level 0"] * 10)
        assert host.ask("'ticking'") == "ticking"
    finally:
        os.kill(recorder, signal.SIGCONT)
    host.expect("TPS from")


def test_a_recorder_that_cannot_start_is_reported_and_the_server_goes_on(host):
    program = host.folder / "site/endstone_spark/native/bin/tickwise"
    program.unlink()
    program.write_text("damaged")
    host.type("reload()")
    host.expect("The profiler could not start: the system refused to start the recorder")
    host.send("tps")
    host.expect("The profiler could not start")
