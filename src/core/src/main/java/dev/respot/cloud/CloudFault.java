package dev.respot.cloud;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A call to the cloud that failed. It says nothing about any machine. */
public final class CloudFault extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What the caller can do about it. */
  public enum Kind {
    /** The call may or may not have taken effect, and may work later. */
    TRANSIENT,
    /** Someone else wrote first, or the object was written too lately to write again. */
    CONFLICT,
    /** The caller lacks a permission, or the bucket does not exist: a person must act. */
    DENIED
  }

  private final Kind kind;
  private final boolean isStaleListing;

  private CloudFault(Kind kind, String message, @Nullable Throwable cause, boolean isStaleListing) {
    super(message, cause);
    this.kind = kind;
    this.isStaleListing = isStaleListing;
  }

  public CloudFault(Kind kind, String message, @Nullable Throwable cause) {
    this(kind, message, cause, false);
  }

  public CloudFault(Kind kind, String message) {
    this(kind, message, null);
  }

  /** The object was replaced or deleted between the listing and the read. */
  public static CloudFault staleListing(ObjectUri uri) {
    return new CloudFault(Kind.TRANSIENT, uri + " changed since it was listed", null, true);
  }

  public boolean isStaleListing() {
    return isStaleListing;
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
