// A small game with one function for each kind of evidence. It uses no library, so that it builds for
// Windows as well. KEEP stops the compiler from inlining or cloning.
#if defined(__clang__)
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

volatile int sink;
const char *volatile last_said;

KEEP void say(const char *text) {
    last_said = text;
}

template <int N> inline void work() {
    for (int i = 0; i < 2000; i++)
        sink = sink + N;
}

KEEP void only_zombies_call_this() {
    work<1>();
}

KEEP void everyone_calls_this() {
    work<2>();
}

__attribute__((cold, noreturn)) KEEP void fail(const char *) {
    __builtin_trap();
}

struct Actor {
    KEEP Actor() {
        sink = 3;
    }
    KEEP virtual void tick() {
        work<4>();
    }
    KEEP virtual void save() {
        work<5>();
    }
};

struct Listener {
    KEEP Listener() {
        sink = 6;
    }
    KEEP virtual void hear() {
        work<7>();
    }
};

struct Path {
    int steps[8];
};

KEEP void clear(Path *path) {
    path->steps[sink & 7] = 0;
}

struct Zombie : Actor, Listener {
    int anger;
    KEEP void calm_down() {
        anger = sink;
    }
    KEEP Zombie() {
        sink = 8;
    }
    KEEP void tick() override {
        calm_down();
        only_zombies_call_this();
        everyone_calls_this();
        if (sink == -1)
            fail(last_said + sink);
        work<9>();
    }
    KEEP void hear() override {
        work<10>();
    }
};

struct Planner {
    KEEP virtual Path plan() {
        Path path;
        clear(&path);
        return path;
    }
} planner;

// The linker can fold these two into one function.
struct Sheep : Actor {
    KEEP void tick() override {
        sink = 11;
    }
};

struct Cow : Actor {
    KEEP void tick() override {
        sink = 11;
    }
};

namespace world {
struct Level {
    KEEP void tick(int) {
        say(__PRETTY_FUNCTION__);
        everyone_calls_this();
        work<12>();
    }
    KEEP void load();
};
} // namespace world

struct Task {
    virtual void run() = 0;
};

template <class Function> struct TaskFor : Task {
    Function function;
    explicit TaskFor(Function wrapped) : function(wrapped) {
    }
    KEEP void run() override {
        function();
    }
};

Task *volatile queued;

void world::Level::load() {
    auto generate = [] { work<13>(); };
    TaskFor<decltype(generate)> task(generate);
    queued = &task;
    queued->run();
}

KEEP void names_two_others() {
    say("void Chunk::light(int)");
    say("bool Biome::pick() const");
}

KEEP void has_a_scope_label() {
    say("Minecraft update");
}

KEEP unsigned long long hashes(const char *text) {
    unsigned long long hash = 0;
    while (*text)
        hash = hash * 0x100000001b3 ^ *text++;
    return hash;
}

KEEP void has_a_source_file() {
    say("/home/alice/game/src/redstone.cpp");
}

KEEP void has_secrets() {
    say("could not open /home/alice/world");
    say("the key is 7fQx92LmZ");
}

KEEP void shares_a_name() {
    say("int Inlined::check()");
    sink = 14;
}

KEEP void shares_it_too() {
    say("int Inlined::check()");
    sink = 15;
}

KEEP int overloaded(int value) {
    return value + sink;
}

KEEP int overloaded(const char *text, double) {
    return *text + sink;
}

#ifdef _WIN32
// Stands for the C++ runtime's vtable of type_info, and its marker of floating point.
extern const void *const type_info_vtable __asm__("??_7type_info@@6B@") = nullptr;
extern "C" {
int _fltused;
int _purecall() {
    return 0;
}
__declspec(dllexport) KEEP void exported_function() {
    work<16>();
}
void Sleep(unsigned);
}
#endif

Actor *volatile actors[3];
Listener *volatile listener;
Planner *volatile chosen_planner = &planner;

int main() {
    Zombie zombie;
    Sheep sheep;
    Cow cow;
    actors[0] = &zombie, actors[1] = &sheep, actors[2] = &cow;
    listener = &zombie;
    world::Level level;
    for (int round = 0; round < 20000; round++) {
        actors[round % 3]->tick();
        actors[round % 3]->save();
        listener->hear();
        level.tick(round);
        level.load();
    }
    names_two_others();
    has_a_scope_label();
    sink = hashes(last_said);
    has_a_source_file();
    has_secrets();
    shares_a_name();
    shares_it_too();
#ifdef _WIN32
    Sleep(1);
#endif
    sink = overloaded(sink) + overloaded(last_said, sink);
#ifdef OTHER_BUILD
    sink = 17;
#endif
    return 0;
}
