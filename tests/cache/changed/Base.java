/** Moves the fields and the virtual methods of its subclass, whose own file stays the same. */
class Base {
    long depth = -1;
    int size = 2;

    long depth() {
        return depth;
    }

    int size() {
        return size;
    }
}
