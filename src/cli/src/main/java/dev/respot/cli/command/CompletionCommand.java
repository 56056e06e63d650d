package dev.respot.cli.command;

import dev.respot.base.BadInput;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "completion",
    description =
        "Print shell completion for bash and zsh. Use it with: source <(respot completion)")
final class CompletionCommand extends Subcommand {
  /**
   * picocli completes file names itself, but loses count of the words after {@code --set a=b} and
   * expands what the names hold. Without these lines the shell does it.
   */
  private static final Pattern OWN_FILE_COMPLETION =
      Pattern.compile("(?m)^.*(compopt \\+o default|positionals=\\$\\( compgen -f).*\\n");

  @Spec CommandSpec spec;

  @Parameters(
      paramLabel = "SHELL",
      arity = "0..1",
      description = "bash or zsh; one script serves both.")
  @Nullable String shell;

  @Override
  public Integer call() {
    if (shell != null && !shell.matches("(?i)bash|zsh")) {
      throw new BadInput("there is no completion for " + shell + "; use bash or zsh");
    }
    String script = AutoComplete.bash("respot", spec.root().commandLine());
    terminal().out().print(OWN_FILE_COMPLETION.matcher(script).replaceAll(""));
    return DONE;
  }
}
