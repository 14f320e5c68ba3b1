// Each inlined function takes a quarter of the time.
#include "../../programs/inlining/spin.h"

#define ALWAYS inline __attribute__((always_inline))

namespace shapes
{
template <typename T> struct box {
	ALWAYS void measure(T, const char *) const
	{
		SPIN(80);
	}
};

namespace
{
struct ruler {
	ALWAYS void slide(unsigned long, const box<int> &) const
	{
		SPIN(80);
	}
};
} // namespace

static ALWAYS void overloaded(int)
{
	SPIN(80);
}

static ALWAYS void overloaded(double)
{
	SPIN(80);
}
} // namespace shapes

int main()
{
	shapes::box<int> box;

	box.measure(1, "");
	shapes::ruler().slide(1, box);
	shapes::overloaded(1);
	shapes::overloaded(1.0);
}
