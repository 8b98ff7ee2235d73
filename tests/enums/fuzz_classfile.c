#include "enums/engine.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exercise_engine((struct span){data, size});
    return 0;
}
