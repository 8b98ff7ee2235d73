// Under `tickwise run`: joins the recorder, and passes the probe on to the processes that this one starts.
#pragma once

#include <stdbool.h>

// From DllMain. The probe starts after that, and before the program's entry point.
void children_accept_invitation(void);

bool children_are_invited(void);
