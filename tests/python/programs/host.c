// Embeds Python as Endstone does: it starts on the main thread and gives up the GIL, and the tick thread
// takes a new thread state for each call. It knows no Python header, so one build serves every version.
//
//   python_host LIBPYTHON CODE
//   python_host LIBPYTHON CODE PLUGIN_LIBRARY RECORDER DATA_FOLDER
//
// The first form runs the code once. The second attaches, runs it and the library's on_tick each tick,
// and prints the recorder's messages until its input ends. Each line of input is a message for it.
#include "tickwise.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void *python;
static char **arguments;

static void *need(void *found) {
    if (!found) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return found;
}

#define PYTHON(name, type) ((type)need(dlsym(python, #name)))

__attribute__((noinline)) static void call_python(const char *code) {
    int state = PYTHON(PyGILState_Ensure, int (*)(void))();
    if (PYTHON(PyRun_SimpleString, int (*)(const char *))(code))
        exit(1);
    PYTHON(PyGILState_Release, void (*)(int))(state);
}

static void *run_once(void *unused) {
    call_python(arguments[2]);
    return unused;
}

static void *run_ticks(void *unused) {
    void (*on_tick)(void) = need(dlsym(need(dlopen(arguments[3], RTLD_NOW)), "on_tick"));
    static char line[4096];
    setvbuf(stdin, NULL, _IONBF, 0);
    puts("{\"type\": \"ready\"}");
    for (;;) {
        tickwise_tick_begin();
        call_python(arguments[2]);
        on_tick();
        tickwise_tick_end();
        for (const char *message; (message = tickwise_receive());)
            puts(message);
        fflush(stdout);
        if (poll(&(struct pollfd){.events = POLLIN}, 1, 1) <= 0)
            continue;
        if (!fgets(line, sizeof line, stdin))
            return unused;
        tickwise_send(line);
    }
}

int main(int count, char **words) {
    arguments = words;
    python = need(dlopen(words[1], RTLD_NOW | RTLD_GLOBAL));
    PYTHON(Py_InitializeEx, void (*)(int))(0);
    PYTHON(PyEval_SaveThread, void *(*)(void))();
    const char *failure = count > 3 ? tickwise_attach(words[4], words[5]) : NULL;
    if (failure) {
        fprintf(stderr, "%s\n", failure);
        return 1;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, count > 3 ? run_ticks : run_once, NULL);
    pthread_join(thread, NULL);
    if (count > 3)
        tickwise_detach();
    return 0;
}
