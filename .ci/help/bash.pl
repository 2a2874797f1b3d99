# Writes the bash completion of the program that is named.
use strict;
use warnings;
use Help;

sub spelt {
    return join ' ', map { Help::spellings($_) } @_;
}

sub offer {
    my ($argument) = @_;
    return '-C' if $argument->{is_command};
    return join ' ', $argument->{is_file} ? '-f' : (), @{$argument->{words}};
}

my $commands = Help::read_all(@ARGV)->{commands};
my $names = join ' ', map { $_->{name} } @$commands;
my $cases = join '', map {
    my @options = @{$_->{options}};
    sprintf "    %s) options='%s' with_value='%s' with_file='%s' arguments=(%s) ;;\n", $_->{name},
        spelt(@options), spelt(grep { $_->{value} } @options), spelt(grep { $_->{is_file} } @options),
        join ' ', map { Help::quoted(offer($_)) } @{$_->{arguments}};
} @$commands;

print <<'END' =~ s/NAMES/$names/r =~ s/CASES\n/$cases/r;
# Made from okayd's own help. In `arguments`, -f stands for a file and -C for a command.
_okayd() {
    local cur prev words cword split options with_value with_file arguments i position=0
    _init_completion -s || return
    if ((cword == 1)); then
        COMPREPLY=($(compgen -W 'NAMES --help --version' -- "$cur"))
        return
    fi
    case ${words[1]} in
CASES
    esac
    for ((i = 2; i < cword; i++)); do
        if [[ ${words[i]} == -- && ${arguments[0]} == -C ]]; then
            # It counts words as bash splits them, at "=" too.
            for ((i = 2; i < COMP_CWORD; i++)); do [[ ${COMP_WORDS[i]} != -- ]] || break; done
            _command_offset $((i + 1))
            return
        elif [[ " $with_value " == *" ${words[i]} "* ]]; then
            ((++i))
        elif [[ ${words[i]} != -?* ]]; then
            ((++position))
        fi
    done
    if [[ " $with_value " == *" $prev "* ]]; then
        [[ " $with_file " != *" $prev "* ]] || _filedir
    elif [[ $cur == -* ]]; then
        COMPREPLY=($(compgen -W "$options" -- "$cur"))
    elif [[ ${arguments[position]} == -C ]]; then
        COMPREPLY=($(compgen -W -- -- "$cur"))
    else
        COMPREPLY=($(compgen -W "${arguments[position]#-f}" -- "$cur"))
        [[ ${arguments[position]} != -f* ]] || _filedir
    fi
}
complete -F _okayd okayd
END
