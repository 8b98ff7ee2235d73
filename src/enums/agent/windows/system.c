// The agent's paths are ASCII, so the narrow calls do in any code page.
#include "enums/agent/system.h"

#include <direct.h>
#include <errno.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

// The JVM would unload the library with the mod's class loader, while its hook is still set.
__attribute__((constructor)) static void stay_loaded(void) {
    static HMODULE self;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const void *)&self, &self);
}

int system_make_folder(const char *path) {
    return _mkdir(path) && errno != EEXIST ? errno : 0;
}

FILE *system_create_file(const char *path, enum write_mode mode) {
    FILE *file = fopen(path, mode == WRITE_IF_ABSENT ? "wbxN" : "wbN");
    // Obfuscators do call classes aux, con and nul, which name devices here.
    if (!file || !_isatty(_fileno(file)))
        return file;
    fclose(file);
    errno = EINVAL;
    return NULL;
}

void system_sleep(unsigned milliseconds) {
    Sleep(milliseconds);
}
