# Writes the fish completion of the program that is named.
use strict;
use warnings;
use Help;

sub complete {
    my ($condition, @rest) = @_;
    print "complete -c okayd -n '$condition' @rest\n";
}

print <<'END';
# Made from okayd's own help.
function __okayd_takes_options_of
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not contains -- -- $words
end

# COMMAND, the argument's place from 0, and the options that take a value.
function __okayd_is_at
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; or return
    set -l position 0
    for word in $words[3..]
        if contains -- $word $argv[3..]
            set position (math $position - 1)
        else if not string match -qr -- '^-.' $word
            set position (math $position + 1)
        end
    end
    test $position = $argv[2]
end

function __okayd_gated
    set -l words (commandline -opc)
    if set -l dashes (contains -i -- -- $words)
        set -e words[1..$dashes]
        set words (string escape -- $words) (commandline -ct)
        complete --do-complete="$words"
    else
        echo --
    end
end

complete -c okayd -f
END

for my $command (@{Help::read_all(@ARGV)->{commands}}) {
    my $name = $command->{name};
    complete('__fish_use_subcommand', "-a $name -d", Help::quoted($command->{summary}));
    for my $option (@{$command->{options}}) {
        complete("__okayd_takes_options_of $name", $option->{short} ? "-s $option->{short}" : (),
            "-l $option->{long}", $option->{is_file} ? '-rF' : $option->{value} ? '-x' : (),
            '-d', Help::quoted($option->{description}));
    }
    my @with_value = map { Help::spellings($_) } grep { $_->{value} } @{$command->{options}};
    while (my ($position, $argument) = each @{$command->{arguments}}) {
        my $here = "__okayd_is_at $name $position @with_value";
        complete($here, '-F') if $argument->{is_file};
        complete($here, "-a '@{$argument->{words}}'") if @{$argument->{words}};
        complete("contains -- (commandline -opc)[2] $name", "-a '(__okayd_gated)'") if $argument->{is_command};
    }
}
