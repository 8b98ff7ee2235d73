#include "recorder/system.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

uint64_t recorder_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

bool file_sync(FILE *file) {
    return fsync(fileno(file)) == 0 || errno == EINVAL;
}

uint32_t recorder_process(void) {
    return getpid();
}

bool stream_shows_colour(FILE *stream) {
    return isatty(fileno(stream));
}

const char *system_certificate_bundle(void) {
    // Debian and its kin, Fedora's, SUSE's and Alpine's.
    static const char *const PLACES[] = {"/etc/ssl/certs/ca-certificates.crt",
                                         "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                         "/etc/ssl/cert.pem"};
    for (size_t i = 0; i < G_N_ELEMENTS(PLACES); i++)
        if (access(PLACES[i], R_OK) == 0)
            return PLACES[i];
    return NULL;
}
