/* Files that released versions wrote, from the root of the checkout. They never change. */
#pragma once

#define RELEASED_RECORDING "tests/released/0.1.0/run.pitop"
#define RELEASED_SETTINGS "tests/released/0.1.0/settings.ini"
