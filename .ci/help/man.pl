# Writes the man page of the program that is named.
use strict;
use warnings;
use Help;

sub escaped {
    my ($text) = @_;
    $text =~ s/\\/\\e/g;
    $text =~ s/-/\\-/g;
    $text =~ s/'/\\(aq/g;
    $text =~ s/`([^`]+)`/\\fB$1\\fR/g;
    $text =~ s/^\./\\&./mg;
    return $text;
}

# Indented lines are examples, which keep their layout.
sub print_notes {
    for my $paragraph (split /\n{2,}/, $_[0]) {
        my $text = escaped($paragraph =~ s/\n*\z/\n/r);
        $text =~ s/((?:^  .*\n)+)/.EX\n$1.EE\n/mg;
        print ".PP\n$text";
    }
}

sub print_command {
    my ($command) = @_;
    print ".SS \"", escaped("okayd $command->{name} [OPTIONS] $command->{usage}" =~ s/ $//r), "\"\n";
    print escaped($command->{summary}), "\n";
    for my $option (grep { $_->{long} ne 'help' } @{$command->{options}}) {
        my $names = join ', ', map { "\\fB" . escaped($_) . "\\fR" } Help::spellings($option);
        my $value = $option->{value} ? " \\fI" . escaped($option->{value}) . "\\fR" : '';
        print ".TP\n$names$value\n", escaped($option->{description}), "\n";
    }
    print_notes($command->{notes});
}

my $help = Help::read_all(@ARGV);
print <<"END";
.TH OKAYD 1 "" "$help->{version}"
.nr HY 0
.nh
.ad l
.SH NAME
okayd \\- approval service for agents and scripts
.SH SYNOPSIS
\\fBokayd\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]
.SH DESCRIPTION
END
print_notes($help->{notes});
for my $section (@{$help->{sections}}) {
    print ".SH \"", escaped(uc $section->{title}), "\"\n";
    print_command($_) for @{$section->{commands}};
}
