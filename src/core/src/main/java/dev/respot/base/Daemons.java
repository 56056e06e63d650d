package dev.respot.base;

import java.util.concurrent.ThreadFactory;

/** Makes threads of one name, none of which keeps the process alive. */
public record Daemons(String name) implements ThreadFactory {
  @Override
  public Thread newThread(Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }
}
