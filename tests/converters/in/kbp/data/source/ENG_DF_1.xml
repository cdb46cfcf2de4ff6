<doc id="D">
<post id="p1" author="gull">
Bank of Velmora fell.
Zoë left.
</post>
</doc>
