package dev.respot.checkpoint.select;

import dev.respot.checkpoint.format.Torn;
import dev.respot.checkpoint.save.Doubt;
import dev.respot.checkpoint.save.Save;
import org.jspecify.annotations.Nullable;

/**
 * What the validator says of one version of a candidate.
 *
 * @param why null if training can go on from it
 * @param tornFile the name in the save of a file that is itself cut short
 * @param isOnlyWeights it is refused because its framework was told to save no more than those
 */
public record Verdict(
    Save save,
    Grade grade,
    @Nullable String why,
    @Nullable String tornFile,
    boolean isOnlyWeights) {

  /** How a save stands, and so what may be done about it. */
  public enum Grade {
    WHOLE,
    /** It is finished, but no checkpoint, as weights alone are not. Its files stay. */
    NO_CHECKPOINT,
    /** A guess says that it is unfinished, so the moment before it may be preferred. */
    DOUBTED,
    /** It is proven to be unfinished, so it may be withheld. */
    TORN,
    /** It is whole, and a person or the task's own crashes have ruled it out. */
    GIVEN_UP
  }

  static Verdict whole(Save save) {
    return of(save, Grade.WHOLE, null);
  }

  static Verdict of(Save save, Grade grade, @Nullable String why) {
    return new Verdict(save, grade, why, null, false);
  }

  static Verdict torn(Save save, Torn torn) {
    return new Verdict(save, Grade.TORN, torn.why(), torn.file(), torn.isOnlyWeights());
  }

  static Verdict doubted(Save save, Doubt doubt) {
    return of(save, Grade.DOUBTED, doubt.why());
  }

  public boolean isWhole() {
    return grade == Grade.WHOLE;
  }

  public boolean isIntact() {
    return grade == Grade.WHOLE || grade == Grade.NO_CHECKPOINT;
  }

  public boolean mayBeWithheld() {
    return grade == Grade.TORN || grade == Grade.GIVEN_UP;
  }
}
