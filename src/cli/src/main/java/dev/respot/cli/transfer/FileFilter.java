package dev.respot.cli.transfer;

import dev.respot.base.BadInput;
import java.util.List;
import org.eclipse.jgit.ignore.FastIgnoreRule;

/** Chooses files by patterns as in {@code .gitignore}. With nothing to include, it includes all. */
public final class FileFilter {
  private final List<FastIgnoreRule> included;
  private final List<FastIgnoreRule> excluded;

  public FileFilter(List<String> include, List<String> exclude) {
    included = rules("--include", include);
    excluded = rules("--exclude", exclude);
  }

  public boolean isGiven() {
    return !included.isEmpty() || !excluded.isEmpty();
  }

  public boolean takes(String path) {
    return (included.isEmpty() || matches(included, path)) && !matches(excluded, path);
  }

  private static boolean matches(List<FastIgnoreRule> rules, String path) {
    return rules.stream().anyMatch(rule -> rule.isMatch(path, false));
  }

  private static List<FastIgnoreRule> rules(String option, List<String> patterns) {
    return patterns.stream()
        .map(
            pattern -> {
              FastIgnoreRule rule = new FastIgnoreRule(pattern.replaceFirst("^\\./", "/"));
              if (rule.isEmpty() || rule.getNegation()) {
                throw new BadInput(
                    option
                        + " '"
                        + pattern
                        + "': this is no pattern; write it like '*.json' or step-10/");
              }
              return rule;
            })
        .toList();
  }
}
