# Reads `okayd --help` and each `okayd COMMAND --help`, for the scripts beside this to write out.
#
# A command is {name, summary, usage, notes, options, arguments}.
# An option is {short, long, value, description, is_file, repeats}.
# An argument is {name, words, is_file, is_command}. Its words are those in lower case in the usage
# line, as in "[head | verify]", or those of a note such as "DECISION is approve, reject or modify."
package Help;
use strict;
use warnings;

my $FILE = qr/FILE|PATH|DIR|FOLDER|\.\w/;

sub output_of {
    open my $pipe, '-|', @_ or die "Cannot run $_[0]: $!\n";
    my $text = do { local $/; <$pipe> };
    close $pipe or die "`@_` failed.\n";
    return $text;
}

sub read_option {
    my ($line) = @_;
    my %option;
    @option{qw(short long value description)} = $line =~ /^  (?:-(\w), )?--([\w-]+)(?:=(\S+))? +(.+)/
        or die "This is not an option: $line\n";
    $option{is_file} = ($option{value} // '') =~ $FILE;
    $option{repeats} = $option{description} =~ /\(repeatable\)/;
    return \%option;
}

sub read_argument {
    my ($name, $notes) = @_;
    return {name => $name, words => [], is_command => 1} if $name =~ /^-- /;
    my @words = $name =~ /(?<![\w.-])([a-z][\w-]*)/g;
    for my $placeholder ($name =~ /[A-Z]+/g) {
        push @words, split /, | or /, $1 if $notes =~ /^$placeholder is (\w+(?:, \w+)* or \w+)\./m;
    }
    return {name => $name, words => \@words, is_file => scalar($name =~ $FILE)};
}

sub read_command {
    my ($program, $name, $summary) = @_;
    my ($usage, $options, $notes) = output_of($program, $name, '--help') =~
        /\AUsage:\n  okayd $name \[OPTION\S*\] ?(.*)\n(?s:.*?)((?:\n\w+ Options:\n(?:  -.*\n)+)+)\n*((?s:.*))/
        or die "The help of $name has a layout that is not known here.\n";
    return {
        name => $name,
        summary => $summary,
        usage => $usage,
        notes => $notes,
        options => [map { read_option($_) } grep { /^  -/ } split /\n/, $options],
        arguments => [map { read_argument($_, $notes) } $usage =~ /\[.*?\]|-- \S+|\S+(?: \| \S+)*/g],
    };
}

# Returns {version, notes, sections: [{title, commands}], commands}.
sub read_all {
    my ($program) = @_;
    my %help = (version => output_of($program, '--version') =~ s/\n//r, notes => '');
    my (undef, @paragraphs) = split /\n\n/, output_of($program, '--help');
    for my $paragraph (@paragraphs) {
        my ($title, $list) = $paragraph =~ /\A(.+):\n(  (?s:.+))/;
        $help{notes} .= "$paragraph\n\n" and next unless $title;
        my @commands = map { read_command($program, split ' ', $_, 2) } split /\n/, $list;
        push @{$help{sections}}, {title => $title, commands => \@commands};
        push @{$help{commands}}, @commands;
    }
    die "`$program --help` lists no command.\n" unless $help{commands};
    return \%help;
}

# An option as it may be typed: ("-c", "--config").
sub spellings {
    my ($option) = @_;
    return ($option->{short} ? "-$option->{short}" : (), "--$option->{long}");
}

# As one word, for any of the three shells.
sub quoted {
    return "'" . ($_[0] =~ s/'/'\\''/gr) . "'";
}

1;
