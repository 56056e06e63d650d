package dev.respot.checkpoint.save;

import dev.respot.checkpoint.mirror.Tree;
import java.util.regex.Pattern;

/** How likely a file is to be part of a save, going by its path. The likeliest comes last. */
public enum FileKind {
  /** Logs, pictures and scores, which say nothing of whether a save is whole. */
  REPORT,
  /** Settings, vocabularies, run ids and training data. */
  INPUT,
  OTHER,
  /** Named like a trainer's state, in a format that may be anything. */
  STATE,
  TENSORS;

  private static final Pattern TENSOR_FILE =
      Pattern.compile(
          "(?i)(\\.(pt|pth|pth\\.tar|th|ckpt|bin|safetensors|npz|keras|h5|hdf5|distcp|ocdbt|pdparams|pdopt)"
              + "|(ckpt|checkpoint)[^/]*\\.tar|\\.data-\\d{5}-of-\\d{5}|(^|/)(__\\d+)?\\.metadata"
              + "|(^|/)(\\.zarray|zarr\\.json|d/\\p{XDigit}{32}))$");
  private static final Pattern BINARY_FILE =
      Pattern.compile(
          "(?i)\\.(pkl|pickle|dill|joblib|dat|npy|msgpack|eqx|zip|index|model|state|chk|cpt|jld2|rds|mat|ubj)$");
  private static final Pattern REPORT_FILE =
      Pattern.compile(
          "(?i)\\.(log|jsonl|csv|tsv|out|err|md|html?|pdf|png|jpe?g|gif|svg|webp|mp[34]|wav|flac|wandb"
              + "|lock|pid|(db|sqlite3?)(-wal|-shm|-journal)?)(\\.\\d+)?$|\\.tfevents\\.");
  private static final Pattern REPORT_NAME =
      Names.word(
          "logs?|metrics?|results?|history|stats|scores|losses|eval|preds?|predictions|generations"
              + "|status|heartbeat|lock|std(out|err)|readme|wandb|mlruns|tensorboard|profile|trace");
  private static final Pattern INPUT_NAME =
      Names.word(
          "configs?|args|hparams|options|settings|tokenizer|tokens|vocab|merges|id|data(sets?)?"
              + "|cache|samples?|features?|embeddings?|tokenized|shards|spm|py|sh");
  private static final Pattern STATE_NAME =
      Pattern.compile(
          "(?i)state|model|weights|params|progress|optim|save|backup|meta(?![a-z])|metadata");

  private static final Pattern LAST_TWO = Pattern.compile("(?s).*/([^/]*/[^/]*)");

  /** Beside the weights, in a file of its own. */
  private static final Pattern PART =
      Pattern.compile(
          "(?i)optim|sched|scaler|rng|random|(?<![a-z])(opt|ema)(?![a-z])|(recipe|train(er|ing)?)_state|\\.pdopt");

  public static FileKind of(String path) {
    String name = Names.finalName(Tree.nameOf(path));
    String folder = Tree.folderOf(path);
    boolean holdsTensors = TENSOR_FILE.matcher(folder + name).find();
    if (!holdsTensors && REPORT_FILE.matcher(name).find()) {
      return REPORT;
    }
    boolean isNamedLikeState =
        Names.isNamedLikeSave(name)
            || Names.isBest(name)
            || PART.matcher(name).find()
            || STATE_NAME.matcher(name).find();
    // A checkpoint may be named for its score, as epoch=1-eval_loss=0.3.pt is, or lie below logs/.
    if (holdsTensors && (isNamedLikeState || Names.isLabelled(name) || name.endsWith(".ckpt"))) {
      return TENSORS;
    }
    String telling =
        isNamedLikeState ? name : holdsTensors ? LAST_TWO.matcher(path).replaceFirst("$1") : path;
    if (REPORT_NAME.matcher(telling).find()) {
      return REPORT;
    } else if (INPUT_NAME.matcher(telling).find()) {
      return INPUT;
    } else if (holdsTensors) {
      return TENSORS;
    }
    return isNamedLikeState || Names.isLabelled(name) || isBinary(name) ? STATE : OTHER;
  }

  /** Whether the name promises tensors, even if they are not a save's. */
  public static boolean namesTensors(String path) {
    return TENSOR_FILE.matcher(path).find();
  }

  /** A serialised object, which may hold anything. */
  static boolean isBinary(String name) {
    return BINARY_FILE.matcher(name).find();
  }

  /** Named for what a trainer saves, and not just of a format that may hold it. */
  public static boolean namesState(String name) {
    return STATE_NAME.matcher(name).find() || isPart(name);
  }

  public static boolean isPart(String name) {
    return PART.matcher(name).find();
  }

  public boolean isAtLeast(FileKind other) {
    return compareTo(other) >= 0;
  }
}
