# Writes the zsh completion of the program that is named.
use strict;
use warnings;
use Help;

sub escaped {
    return $_[0] =~ s/([][:\\])/\\$1/gr;
}

sub option_specs {
    my ($option) = @_;
    my $value = $option->{value} ? ":$option->{value}:" . ($option->{is_file} ? '_files' : ' ') : '';
    return map {
        ($option->{repeats} ? '*' : '') . $_ . ($value && /^--/ ? '=' : '') .
            '[' . escaped($option->{description}) . "]$value"
    } Help::spellings($option);
}

sub argument_spec {
    my ($argument) = @_;
    return '*::command:_okayd_gated' if $argument->{is_command};
    my $words = "@{$argument->{words}}";
    my $files = $words ? "{compadd $words; _files}" : '_files';
    return ':' . escaped($argument->{name}) . ':' . ($argument->{is_file} ? $files : $words ? "($words)" : ' ');
}

sub continued {
    return join " \\\n        ", map { Help::quoted($_) } @_;
}

my $commands = Help::read_all(@ARGV)->{commands};
my $summaries = continued(map { "$_->{name}:$_->{summary}" } @$commands);
my $cases = join '', map {
    my @specs = ((map { option_specs($_) } @{$_->{options}}), map { argument_spec($_) } @{$_->{arguments}});
    "$_->{name}) _arguments -S " . continued(@specs) . " ;;\n";
} @$commands;

print <<"END";
#compdef okayd
# Made from okayd's own help.
_okayd_gated() {
    [[ \$words[1] != -- ]] || { shift words; (( CURRENT-- )) }
    _normal
}
if (( CURRENT == 2 )); then
    local -a summaries=($summaries)
    _describe command summaries
    return
fi
shift words
(( CURRENT-- ))
case \$words[1] in
${cases}esac
END
