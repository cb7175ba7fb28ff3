/** No longer an animal. */
class Cat {}
