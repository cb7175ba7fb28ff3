/** No longer the host of the classes that claim it. */
class Nest {}
