package dev.respot.checkpoint.restore;

import dev.respot.checkpoint.mirror.Entry;

/** A path in one member's folder. The members of a gang may each have a file of the same name. */
record MemberPath(String path, int member) {
  static MemberPath of(Entry entry) {
    return new MemberPath(entry.path(), entry.member());
  }
}
