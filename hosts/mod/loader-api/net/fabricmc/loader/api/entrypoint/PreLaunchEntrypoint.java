package net.fabricmc.loader.api.entrypoint;

public interface PreLaunchEntrypoint {
    void onPreLaunch();
}
