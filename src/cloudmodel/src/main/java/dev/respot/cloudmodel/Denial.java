package dev.respot.cloudmodel;

import static java.util.Objects.requireNonNull;

/** The cloud's immediate no to a call. */
public final class Denial extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;
  private final String reason;

  public Denial(int status, String reason, String message) {
    super(message, null, false, false);
    this.status = status;
    this.reason = reason;
  }

  public static Denial invalid(String message) {
    return new Denial(400, "invalid", message);
  }

  public static Denial notFound(Object resource) {
    return new Denial(404, "notFound", "The resource '" + resource + "' was not found");
  }

  public static Denial alreadyExists(Object resource) {
    return new Denial(409, "alreadyExists", "The resource '" + resource + "' already exists");
  }

  public int status() {
    return status;
  }

  public String reason() {
    return reason;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
