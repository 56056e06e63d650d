package dev.respot.checkpoint.restore;

import dev.respot.checkpoint.FolderEntry;
import dev.respot.checkpoint.FolderEntry.Role;
import dev.respot.checkpoint.mirror.Copy;
import dev.respot.checkpoint.mirror.Entry;
import dev.respot.checkpoint.restore.Moment.Item;
import dev.respot.checkpoint.save.Candidate;
import dev.respot.checkpoint.save.FileKind;
import dev.respot.checkpoint.save.Save;
import dev.respot.checkpoint.select.CheckpointValidator;
import dev.respot.checkpoint.select.ProvenCheckpoint;
import dev.respot.checkpoint.select.Selection;
import dev.respot.checkpoint.select.Series;
import dev.respot.cloud.ObjectUri;
import dev.respot.task.CheckpointSpec;
import dev.respot.task.CheckpointSpec.Restore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What the agent restores: a {@link Moment}, with older proven checkpoints only within a budget.
 */
public final class FolderPlan {
  /** Older saves may add this much to a restore, or as much again as the chosen one. */
  static final long OLDER_SAVES_BYTES = 1L << 30;

  /** So many of the largest files outside any save are asked whether they may be a trainer's. */
  private static final int WATCHED_FILES = 128;

  private final Selection selection;
  private final CheckpointValidator validator;
  private final Moment moment;
  private final Map<MemberPath, FolderEntry> entries = new LinkedHashMap<>();
  private final Map<Candidate, List<Item>> ofSaves = new HashMap<>();

  /** The saves that the chosen one, or a pointer, refers to. */
  private final Set<Candidate> needed = new HashSet<>();

  private FolderPlan(Selection selection, Moment moment) {
    this.selection = selection;
    this.validator = selection.validator();
    this.moment = moment;
  }

  /** {@code going} are objects that another handler may be deleting at this moment. */
  public static List<FolderEntry> of(
      Selection selection, Moment moment, CheckpointSpec spec, Set<ObjectUri> going) {
    FolderPlan plan = new FolderPlan(selection, moment);
    Save chosen = selection.save();
    List<Item> others = plan.sortOut(going);
    if (chosen != null) {
      plan.addChosen(chosen);
      PointerPlan pointers =
          new PointerPlan(plan.validator, chosen.candidate(), moment, plan.ofSaves.keySet());
      pointers.entries().forEach(plan::add);
      plan.needed.addAll(pointers.named());
    }
    plan.addSaves(spec.restore() == Restore.ALL);
    plan.addOthers(others);
    moment.later().forEach(entry -> plan.add(FolderEntry.of(entry, Role.OTHER).asUnrestored()));
    // A command that nobody has said to be resumable may count on its inputs being there.
    if (moment.state() != null && !spec.isAutomatic() && spec.restore() != Restore.CHOSEN) {
      moment
          .state()
          .erased()
          .forEach(it -> plan.add(FolderEntry.of(it, Role.OTHER).asUnrestored()));
    }
    return plan.entries.values().stream()
        .map(entry -> plan.narrowed(entry, spec))
        .filter(entry -> entry.role() != Role.LEFT_OUT || entry.version() != null)
        .toList();
  }

  /** Groups the files of saves, less any save that is going or incomplete, and gives the rest. */
  private List<Item> sortOut(Set<ObjectUri> going) {
    List<Item> others = new ArrayList<>();
    for (Item item : moment.items()) {
      if (item.copy() == null || !going.contains(item.copy().object().uri())) {
        validator
            .owners()
            .of(item.entry().path())
            .map(owner -> ofSaves.computeIfAbsent(owner, key -> new ArrayList<>()))
            .orElse(others)
            .add(item);
      }
    }
    // Part of an older checkpoint is something that the trainer never had.
    selection
        .proven()
        .ifPresent(
            proven ->
                ofSaves.entrySet().removeIf(save -> proven.covers(save.getKey()) && isPart(save)));
    return others;
  }

  private boolean isPart(Map.Entry<Candidate, List<Item>> save) {
    return moment.state() != null
        && save.getValue().size()
            < save.getKey().in(moment.state()).filter(it -> !it.open()).count()
        && !selection.isChosen(save.getKey());
  }

  private void addChosen(Save chosen) {
    add(chosen);
    selection.twins().forEach(this::add);
    selection
        .files()
        .forEach(
            (path, copy) -> {
              boolean isLink = moment.at(path).filter(it -> it.entry().link() != null).isPresent();
              if (!path.equals(copy.path()) && !isLink) {
                add(FolderEntry.of(copy, Role.CHOSEN).withPath(path).withVersion(null));
              }
              validator.owners().of(copy.path()).ifPresent(needed::add);
            });
  }

  private void add(Save save) {
    for (Copy copy : save.copies()) {
      boolean isLog = moment.at(copy.path()).filter(item -> item.entry().log()).isPresent();
      if (!isLog) {
        add(FolderEntry.of(copy, Role.CHOSEN));
      }
    }
  }

  /** Newest first, so that the budget runs out on the oldest. */
  private void addSaves(boolean isUnlimited) {
    ProvenCheckpoint proven = isUnlimited ? null : selection.proven().orElse(null);
    long budget = proven == null ? 0 : Math.max(OLDER_SAVES_BYTES, proven.save().bytes());
    Set<String> ofTrainers = validator.mirror().hookSaves().lastOfEachTrainer();
    long lastRotated = proven == null ? 0 : lastRotated(proven);
    for (Candidate save : ofSaves.keySet().stream().sorted(Candidate.BY_STEP.reversed()).toList()) {
      List<Item> files = ofSaves.getOrDefault(save, List.of());
      long bytes = files.stream().mapToLong(item -> item.entry().size()).sum();
      boolean isOlder =
          proven != null
              && proven.covers(save)
              && save.number() < proven.save().candidate().number()
              && !needed.contains(save)
              && !ofTrainers.contains(save.path())
              && !save.isBest();
      boolean fits = !isOlder || save.number() > lastRotated || bytes <= budget;
      budget -= isOlder && fits ? bytes : 0;
      for (Item item : files) {
        FolderEntry entry = entryOf(item, item.entry().log() ? Role.OTHER : Role.SAVE);
        boolean stays = fits || (proven != null && !proven.owns(save, item.entry().path()));
        add(stays ? entry : entry.leftOutWith(save.path()));
      }
    }
  }

  /**
   * A trainer that rotates its saves has yet to delete those after the last that it did delete. If
   * they stayed away it never would, and each preemption would leave more in the bucket.
   */
  private long lastRotated(ProvenCheckpoint proven) {
    long chosen = proven.save().candidate().number();
    return validator.candidates().stream()
        .filter(save -> proven.covers(save) && save.number() < chosen && !validator.isPresent(save))
        .mapToLong(Candidate::number)
        .max()
        .orElse(chosen);
  }

  /** A trainer that reads any file that may be a save has not started over. */
  private void addOthers(List<Item> others) {
    Set<Entry> watched =
        others.stream()
            .map(Item::entry)
            .filter(entry -> !entry.log())
            .sorted(Comparator.comparingLong(Entry::size).reversed())
            .limit(WATCHED_FILES)
            .filter(entry -> FileKind.of(entry.path()).isAtLeast(FileKind.STATE))
            .collect(Collectors.toSet());
    others.forEach(
        item -> add(entryOf(item, watched.contains(item.entry()) ? Role.SAVE : Role.OTHER)));
  }

  /** With {@code restore: chosen}, and for a command that starts on a clean folder. */
  private FolderEntry narrowed(FolderEntry entry, CheckpointSpec spec) {
    if (entry.role() == Role.LEFT_OUT) {
      return entry;
    } else if (spec.isAutomatic() && selection.save() == null) {
      return entry.asUnrestored();
    }
    boolean isWanted =
        spec.restore() != Restore.CHOSEN
            || selection.files().containsKey(entry.path())
            || validator
                .layout()
                .pointer()
                .filter(own -> entry.role() == Role.POINTER && entry.path().endsWith(own.file()))
                .isPresent();
    return isWanted ? entry : entry.leftOutWith(groupOf(entry.path()));
  }

  /** A checkpoint's files are made anew together, and any other file by itself. */
  private String groupOf(String path) {
    return validator
        .owners()
        .of(path)
        .filter(Series::isLikeCheckpoint)
        .map(Candidate::path)
        .orElse(path);
  }

  private void add(FolderEntry entry) {
    entries.putIfAbsent(new MemberPath(entry.path(), entry.member()), entry);
  }

  private static FolderEntry entryOf(Moment.Item item, Role role) {
    return item.copy() == null
        ? FolderEntry.of(item.entry(), role).withText(item.entry().text())
        : FolderEntry.of(item.copy(), role, item.entry().log());
  }
}
