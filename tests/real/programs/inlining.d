module shapes.app;

import core.volatile : volatileStore;

pragma(inline, true) T spin(T)(T total)
{
    foreach (step; 0 .. 300_000_000)
        volatileStore(&total, total * 3 + step);
    return total;
}

struct Circle
{
    ulong radius;

    pragma(inline, false) ulong measure(int scale) const
    {
        return spin!ulong(radius * scale) + 1;
    }
}

int main(string[] arguments)
{
    return Circle(arguments.length).measure(cast(int) arguments.length) == 0;
}
