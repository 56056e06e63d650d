package dev.respot.checkpoint;

/** A path in one member's folder. The members of a gang may each have a file of the same name. */
record MemberPath(String path, int member) {}
