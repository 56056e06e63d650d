package dev.respot.cli.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.respot.base.BadInput;
import dev.respot.base.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.input.BOMInputStream;

/** Reads the user's files, and says plainly why one cannot be read. */
public final class LocalFiles {
  /** Where {@code respot report} writes by default. */
  public static final String REPORT = "respot-report.html";

  private LocalFiles() {}

  /** The file's text, by its byte order mark or else as UTF-8. */
  public static String text(Path file, int maxBytes) {
    return text(file, () -> Files.newInputStream(file), maxBytes);
  }

  /** As above, from a stream that {@code file} only names. */
  public static String text(Path file, IOSupplier<InputStream> source, int maxBytes) {
    try (BOMInputStream stream =
        BOMInputStream.builder()
            .setInputStream(source.get())
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get()) {
      Charset charset =
          Charset.forName(requireNonNullElse(stream.getBOMCharsetName(), UTF_8.name()));
      byte[] bytes = stream.readNBytes(maxBytes + 1);
      if (bytes.length > maxBytes) {
        throw new BadInput(
            "%s: the file is over the limit of %s; is it the right one?"
                .formatted(file, Sizes.format(maxBytes)));
      }
      return charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new BadInput(file + ": this is not UTF-8 text; save it as UTF-8", e);
    } catch (IOException e) {
      throw new BadInput(
          Files.isDirectory(file) ? file + ": this is a folder; name a file in it" : describe(e),
          e);
    }
  }

  public static String describe(Exception thrown) {
    Throwable e =
        thrown instanceof UncheckedIOException ? requireNonNull(thrown.getCause()) : thrown;
    if (e instanceof NoSuchFileException) {
      return e.getMessage() + ": no such file or folder; check the path";
    } else if (e instanceof AccessDeniedException) {
      return e.getMessage() + ": permission denied";
    } else if (e instanceof FileAlreadyExistsException) {
      return e.getMessage() + ": a file is in the way; name a folder";
    }
    return String.valueOf(e.getMessage());
  }
}
