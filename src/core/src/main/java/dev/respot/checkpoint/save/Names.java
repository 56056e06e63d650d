package dev.respot.checkpoint.save;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the names of saves suggest. A name is the weakest evidence, and only groups files. */
public final class Names {
  /** A step as a regex group. Longer runs of digits do not fit a long. */
  public static final String STEP = "(\\d{1,18})";

  private static final String STEP_WORDS = "steps?|iter(?:ation)?s?|it|ba|batch|updates?";
  private static final String SAVE_WORDS = "epochs?|ep|e|checkpoint|ckpt|chkpt|snap(?:shot)?|round";
  private static final String MODEL_WORDS = "model|weights|state|save|params";
  private static final Pattern NUMBER = Pattern.compile("(?<!\\d)" + STEP + "(?!\\d)");
  private static final Pattern LABELLED_STEP = labelled(STEP_WORDS);
  private static final Pattern LABELLED_SAVE = labelled(STEP_WORDS + "|" + SAVE_WORDS);
  private static final Pattern LABELLED_MODEL = labelled(MODEL_WORDS);
  private static final Pattern RANK =
      labelled("rank|shard|part|worker|proc(?:ess)?|node|host|replica|member|[mtpd]p|world_size");

  /**
   * Numbers that count no saves: scores, settings, and those in the name of a model or a format.
   */
  private static final Pattern OTHER_NUMBERS =
      Pattern.compile(
          "(?i)\\d+-of-\\d+|__\\d+(_\\d+\\.distcp|\\.metadata)|\\d+(?![\\d]|st|ep|it)(?=[a-z])|\\d+\\.\\d+"
              + "|(?<![a-z])(seed|fold|acc|accuracy|loss|score|bleu|ppl|wer|auc|lr|bs|rng_state|random_states?)"
              + "[-_=]\\d+(\\.\\d+)?|(?<![a-z])(?!(%s|%s|%s)\\d)[a-z]+\\d+(\\.\\d+)?"
                  .formatted(STEP_WORDS, SAVE_WORDS, MODEL_WORDS));

  private static final Pattern RANDOM_ID =
      Pattern.compile("(?<![a-z\\d])(?=[a-f\\d]*\\d[a-f])[a-f\\d]{8,}(?![a-z\\d])");

  /** What differs between two saves' names for the same thing. */
  private static final Pattern VARYING = Pattern.compile(RANDOM_ID + "|\\d+(\\.\\d+)?");

  private static final Pattern TEMPORARY =
      Pattern.compile(
          "^\\.?te?mp[-_.]|^\\.tmp\\w{6}$"
              + "|(\\.orbax-checkpoint-tmp.*|[-_.]te?mp|\\.tmp\\p{XDigit}+|\\.part(ial)?|\\$\\$)$");
  private static final Pattern SENTINEL =
      Pattern.compile("(?i)incomplete|unfinished|in[-_]?progress");
  private static final Pattern BEST = word("best");
  private static final Pattern LATEST = word("last|latest|current|newest|resume");
  private static final Pattern SAVE =
      Pattern.compile("(?i)checkpoint|ckpt|snapshot|interrupt|preempt|restart|\\.(cpt|chk|rst)$");

  private static final Pattern TURN =
      Pattern.compile("(?i)(?<!\\d)\\d(?!\\d)|(?<![a-z])[ab](?![a-z])");
  private static final Pattern STAGE =
      Pattern.compile("(?i)(fold|seed|stage|phase|trial|split)[-_=]?\\d+");

  /** Orders version_9 before version_10. */
  public static final Comparator<String> NATURAL = Names::compareNaturally;

  private Names() {}

  /** The numbers that tell one save from another, such as an epoch and a step. */
  public static List<Long> counters(String name) {
    String plain = RANK.matcher(withoutIds(finalName(name))).replaceAll("_");
    return NUMBER
        .matcher(OTHER_NUMBERS.matcher(plain).replaceAll("_"))
        .results()
        .map(number -> Long.valueOf(number.group()))
        .toList();
  }

  /** The number that is called a step, or else the last that counts saves. */
  public static @Nullable Long step(String name) {
    Long labelled = labelledStep(name);
    List<Long> counters = labelled == null ? counters(name) : List.of(labelled);
    return counters.isEmpty() ? null : counters.get(counters.size() - 1);
  }

  public static @Nullable Long labelledStep(String name) {
    Matcher labelled = LABELLED_STEP.matcher(withoutIds(name));
    return labelled.find() ? Long.valueOf(labelled.group(1)) : null;
  }

  public static @Nullable Long lastNumber(String name) {
    return NUMBER
        .matcher(name)
        .results()
        .map(n -> Long.valueOf(n.group()))
        .reduce((a, b) -> b)
        .orElse(null);
  }

  /** Its number follows a word such as step, epoch or ckpt. */
  public static boolean isLabelled(String name) {
    return LABELLED_SAVE.matcher(withoutIds(name)).find();
  }

  /** As {@link #isLabelled}, or a bare number, or one after a word such as model. */
  public static boolean isNumberedLikeSave(String name) {
    return isLabelled(name)
        || finalName(name).matches("\\d+")
        || LABELLED_MODEL.matcher(name).find();
  }

  /** Its last number is called a step or an epoch, and so is no shard's. */
  static boolean endsInLabelledNumber(String name) {
    return LABELLED_SAVE
        .matcher(name)
        .results()
        .anyMatch(last -> counters(name.substring(last.end())).isEmpty());
  }

  /** Whether the paths tell of two trainings in one task, each of which counts from zero. */
  public static boolean areOfOtherStages(String one, String other) {
    return !stages(one).equals(stages(other));
  }

  static List<String> stages(String path) {
    return STAGE.matcher(path).results().map(MatchResult::group).toList();
  }

  public static boolean hasRank(String name) {
    return RANK.matcher(name).find();
  }

  /** The same for names that differ only in their numbers and random ids. */
  public static String shape(String name) {
    return VARYING.matcher(name).replaceAll("#");
  }

  /**
   * A quick stand-in for {@link #shape} in large folders: each digit becomes 0, but for a lone one
   * after a letter, as in .h5. Whatever is asked of a name's form has the same answer for this.
   */
  public static String withoutNumbers(String path) {
    char[] plain = path.toCharArray();
    for (int i = 0; i < plain.length; i++) {
      if (isDigit(path, i)
          && !(i > 0 && Character.isLetter(plain[i - 1]) && !isDigit(path, i + 1))) {
        plain[i] = '0';
      }
    }
    return new String(plain);
  }

  /** Whether they are restart files that a program writes in turn, as a.restart1 and 2 are. */
  public static boolean takeTurns(String one, String other) {
    return !one.equals(other)
        && isNamedLikeSave(one)
        && !hasRank(one)
        && TURN.matcher(one).replaceAll("#").equals(TURN.matcher(other).replaceAll("#"));
  }

  /** A copy that is kept for its score, whatever its step. */
  public static boolean isBest(String name) {
    return BEST.matcher(name).find();
  }

  public static boolean isLatest(String name) {
    return LATEST.matcher(name).find() && !isBest(name);
  }

  /** Named for resuming, and not just for what it holds. */
  public static boolean isNamedLikeSave(String name) {
    return !isBest(name) && (isLatest(name) || SAVE.matcher(name).find());
  }

  public static boolean isTemporary(String name) {
    return TEMPORARY.matcher(name).find();
  }

  /** A file that is there only while a save is under way. */
  public static boolean isSentinel(String name) {
    return SENTINEL.matcher(name).find();
  }

  /** Whether the file, or a folder that it lies in, has a temporary name. */
  public static boolean isInTemporary(String path) {
    return Stream.of(path.split("/", -1)).anyMatch(Names::isTemporary);
  }

  /** The name that it will have once its save is done. */
  public static String finalName(String name) {
    return TEMPORARY.matcher(name).replaceAll("");
  }

  public static String commonPrefix(String one, String other) {
    int end = Arrays.mismatch(one.toCharArray(), other.toCharArray());
    return end < 0 ? one : one.substring(0, end);
  }

  public static String withoutIds(String name) {
    return RANDOM_ID.matcher(name).replaceAll("_");
  }

  private static int compareNaturally(String one, String other) {
    int i = 0;
    int j = 0;
    while (i < one.length() && j < other.length()) {
      int endOne = endOfNumber(one, i);
      int endOther = endOfNumber(other, j);
      boolean areNumbers = endOne > i && endOther > j;
      int order =
          areNumbers
              ? Long.compare(
                  Long.parseLong(one, i, endOne, 10), Long.parseLong(other, j, endOther, 10))
              : Character.compare(one.charAt(i), other.charAt(j));
      if (order != 0) {
        return order;
      }
      i = areNumbers ? endOne : i + 1;
      j = areNumbers ? endOther : j + 1;
    }
    return Integer.compare(one.length() - i, other.length() - j);
  }

  /** A longer run of digits than fits a long is read as several numbers. */
  private static int endOfNumber(String name, int start) {
    int end = start;
    while (end < start + 18 && isDigit(name, end)) {
      end++;
    }
    return end;
  }

  private static boolean isDigit(String name, int index) {
    return index < name.length() && name.charAt(index) >= '0' && name.charAt(index) <= '9';
  }

  private static Pattern labelled(String words) {
    return Pattern.compile("(?i)(?<![a-z])(?:" + words + ")[-_=]?" + STEP + "(?!\\d)");
  }

  static Pattern word(String words) {
    return Pattern.compile("(?i)(?<![a-z])(" + words + ")(?!\\d*[a-z])");
  }
}
